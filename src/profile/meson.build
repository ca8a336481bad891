# libdw is loaded at run time and libiberty is static, so other commands start no slower for them.
libdw = dependency('libdw', required: get_option('symbols'))
libiberty = cc.find_library('iberty', required: get_option('symbols'))

sources += files(
  'annotation.c', 'histogram.c', 'live.c', 'maps.c', 'object.c', 'plain_file.c', 'result.c',
  'run.c', 'sample_source.c', 'sleeper.c', 'target.c', 'target_notes.c', 'off_cpu.c',
  'spaces.c', 'summary.c', 'symbol_file.c', 'symbol_lists.c', 'symtab.c')
sources += files('stack_notes.c', 'trace.c', 'unwind_cache.c', 'unwind_rule.c')

if libdw.found() and libiberty.found()
  libraries += [libdw.partial_dependency(compile_args: true), libiberty]
  sources += files('debug_file.c', 'demangle.c', 'elf_symbols.c', 'elfutils.c',
                   'unwind_index.c')
  sources += files('unwind_expression.c', 'unwind_table.c')
else
  sources += files('elf_absent.c', 'unwind_absent.c')
endif
