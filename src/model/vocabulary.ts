/** The words of a log that may be quoted though no rule matched them: those that error messages are commonly made of. */

const WORDS = new Set(
  `abnormal abnormally abort aborted aborting about above accelerator access accessed active address after again against
  agent all allocate allocated allocating allocation allow allowed already also an and another any application are
  argument arguments array as assert assertion at atom atoms attach attempt attempted attribute authentication
  authorization available backtrace bad bash batch be because been before begin being below between bind binding block
  blocks bond bootstrap both bound boundary bounds broken buffer build built bus busy but by byte bytes cache call
  called calling can cancel cancelled cannot capability case caught cause caused cell cgroup change channel character
  check checkpoint child class clause client close closed code collective column comm command communication communicator
  compile compiled compiler complete completed compute condition config configuration conflict connect connected
  connection constraint contact context continue converge converged convergence conversion convert copy core cores
  correct corrupt corrupted corruption could couldn count cpu cpus crash crashed create created creating creation
  critical cuda current data database dataset deadlock debug declared default defined definition denied dependency
  deprecated descriptor destination detail details detected device devices did didn different dimension dimensions
  directory disabled disk diverged divide division do does doesn domain don done double down driver due dump dumped
  duplicate during each element empty enable enabled encountered end ended endpoint energy enough entry environment eof
  equal erroneous errno error errors event events exceed exceeded exceeds exception exec executable execute executing
  execution exhausted exist exists exit exited exiting expected expired expression extent fabric factor fail failed
  failing fails failure false fatal fault few field file files final finalize find finished finite first flag float
  floating following for forbidden fork format forrtl fortran found frame free freed from full function get given global
  got gpu gpus greater grid group had handle handler hang hardware has have hdf5 header heap high hip host hosts id if
  ignore illegal implemented import in incompatible incomplete inconsistent incorrect index inf infinite info
  information init initial initialization initialize initialized input instance instead instruction insufficient int
  integer interface internal interrupt interrupted into invalid invoked io is isn issue it item iteration iterations its
  job kernel key kill killed large larger last launch launched ld least left length less level libraries library license
  like limit line link list load loaded loading local location lock log long lookup loop lost low lower make malformed
  malloc many map mapped mapping match matching matrix max maximum may mca member memory mesh message method min minimum
  mismatch missing mode model module more most mpi mpich mpiexec mpirun multiple must name named namelist nan nccl need
  needed needs negative netcdf network never new next nil no node nodes non none nor not note noticed null number numeric
  nvidia object occurred of off offset ofi old on one only open opened opening openmp operand operation option or order
  other out output outside over overflow overlap package page parallel parameter parameters parse parsing partition
  password past path peer pending per permission permissions permitted petsc pid pipe please pmi pmix point pointer port
  position positive possible precision present pressure previous primary problem proc procedure process processes
  processor processors profile profiler program protocol provider python queue quota range rank ranks reached read
  reading real reason receive received recent record recursion recv reference refused register registration rejected
  remote report request requested require required requires reset residual resolve resource resources response restart
  result retrieving retry return returned root routine row run running runtime same scope second seconds section see
  segmentation segment send sending sent server service set setting setup severe sh shape shared short should shutdown
  signal signals singular size slot slots slurm slurmstepd small smaller socket solve solver some source space specified
  srun stack start started starting state statement status step steps still stop stopped stream string subscript such
  support supported symbol syntax system table tag target task tasks temperature temporarily terminate terminated
  terminating termination than that the their then there these this thread threads through throwing time timed timeout
  timestep to token tolerance too tool total trace traceback transport tried true truncated try trying two type ucx
  unable unauthorized unavailable uncaught undeclared undefined under underflow unexpected unhandled uninitialized unit
  unknown unreachable unrecognized unrelated unresolved unstable unsupported up update upper usage use used user using
  valid value values variable vector verify version violation wait waiting warn warning was were what when where which
  while will with within without work worker world would write writing written wrong you your zero amplxe vtune
  amplifier sampling sep tesla activity analysis api apis cupti collect collected collecting collection collector counters
  dropped higher injection insufficient installed kernels metric metrics might nsight nvprof nvtx openacc pair privileges
  profiled profiling records report results root samples sample sure systems timestamps tracing unified viewpoint
  applicable inapplicable make sure fall back slower increase consider flush flushed recorded replay replayed
  raw configure configured locate debugging performance supported necessary achieve actual add added algorithm almost
  always appear appears associated assigned avoid back based both came chunk circular compare component components
  contains contain correctly determine direct doing dynamic either else ensure even every exactly extra factorization
  few field fix format further generate generated getting go going here high how however ill immediately include
  included including indicates indices inside install inverse just keyword known later layer likely limits lines linked
  linker local look machine made main manager many master maybe means messages modules neighbor nothing now numbers
  numerical objects obtain once options orthogonal own paths perform physical place plugin points previously prior
  probably problems produce properly property provided real receiving recognized reduce region related release
  removed reported requirement respond results returning same satisfy script search selected sequence session sets
  several since specify standard static storage structure submit successful successfully sufficient switch take
  taken terminal test them they those times top transfer types unallocated unbound until uses usually variables very
  via want way whether who whose yet`.split(/\s+/),
);

/** Single letters and small numbers, addresses, and the names that MPI, GPU runtimes, signals and exceptions have. */
const SHAPES =
  /^(?:[A-Za-z]|\d{1,3}|0x[\da-f]{1,16}|P?MPI(?:R|D|DI)?_[A-Za-z_]+|(?:cuda|cu|hip|nccl)(?:[A-Z][a-z]+)+|(?:CUDA|CUPTI|NVML)_ERROR_[A-Z_]+|ERR_[A-Z_]+|SIG[A-Z]{2,6}|(?:[A-Z][a-z]*)+(?:Error|Exception))$/;

const MEASUREMENT = /^\d{1,6}\.\d{1,6}(?:[mun]?s|%)$/;

/** A line of a source file, or a shared library. */
const PLACE_IN_CODE =
  /^[(['"`]?(?:[\w./+-]+\.(?:[ch](?:pp|xx)?|cc|cu|[fF]\d*|py)(?::\d+)+|lib[\w+-]+\.so[.\d]*)\W{0,3}$/;

/** `part` is letters, digits and underscores. */
export function isCommonPart(part: string): boolean {
  return WORDS.has(part.toLowerCase()) || SHAPES.test(part);
}

export function isCommonWord(word: string): boolean {
  return MEASUREMENT.test(word) || PLACE_IN_CODE.test(word);
}
