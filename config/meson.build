# Laid over each other in this order, where a file's first line matches the CPU.
builtin_config = custom_target('builtin',
  input: files(
    'ptop.ini', 'screens.ini', 'alerts.ini', 'topdown.ini', 'memory.ini',
    'cpu/intel.ini', 'cpu/skylake.ini', 'cpu/skylake-smt.ini', 'cpu/sandy-bridge.ini',
    'cpu/goldmont.ini', 'cpu/sapphire-rapids.ini', 'cpu/gracemont.ini', 'cpu/crestmont.ini',
    'cpu/skymont.ini', 'cpu/e-cores-only.ini', 'cpu/hybrid.ini', 'cpu/lion-cove.ini',
    'cpu/zen.ini', 'cpu/zen4.ini', 'cpu/zen5.ini',
    'cpu/memory-sandy-bridge.ini', 'cpu/memory-tiger-lake.ini', 'cpu/memory-granite-rapids.ini',
    'cpu/memory-zen2.ini', 'cpu/memory-zen4.ini',
    'cpu/arm.ini', 'cpu/neoverse.ini', 'cpu/neoverse-n2-early.ini', 'cpu/neoverse-v2.ini',
    'cpu/neoverse-v1.ini', 'cpu/neoverse-n3.ini', 'cpu/neoverse-v3.ini'),
  output: 'builtin.c',
  command: [embed, '@INPUT@'],
  capture: true)
