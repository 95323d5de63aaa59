#pragma once

// Takes: FLAGS LAUNCH_FILE SCRIPT PROGRAM [ARGUMENT...]. Runs the program, adds its times and its ending to
// the launch file (unless that is ''), runs the shell script, and ends as the program did.
//
// FLAGS holds w to watch the program's error output, and h to hold every descriptor open for the script.
// The script gets: ENDING PID OUTPUTS PROGRAM [ARGUMENT...], where OUTPUTS lists DESCRIPTOR:OFFSET for each
// file that has the program's output from that offset on.
_Noreturn void run(char **words);
