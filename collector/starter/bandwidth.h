#pragma once

// Measures the memory bandwidth of one core, and of all the cores that this process may use. Prints the kind
// of node, those cores, the node's cores, and the two figures in MB/s. Returns the exit status.
int measure_bandwidth(void);
