# libdw is loaded at run time and libiberty is static, so other commands start no slower for them.
libdw = dependency('libdw', required: get_option('symbols'))
libiberty = cc.find_library('iberty', required: get_option('symbols'))

sources += files(
  'annotation.c', 'histogram.c', 'live.c', 'maps.c', 'object.c', 'plain_file.c', 'result.c',
  'run.c', 'sample_source.c', 'sleeper.c', 'source_attach.c', 'target.c', 'target_notes.c', 'off_cpu.c',
  'spaces.c', 'summary.c', 'symbol_file.c', 'symbol_lists.c', 'symtab.c')
sources += files('stored.c', 'timed.c')
sources += files('stack_notes.c', 'trace.c', 'unwind_cache.c', 'unwind_rule.c')

sources += files(
  'code_file.c', 'annotation_code.c', 'jit_times.c', 'jitdump.c', 'line_table.c', 'moved_code.c',
  'naming.c', 'runtime.c', 'annotation_source.c')

# Like libdw, capstone is loaded on first use.
capstone = dependency('capstone', required: get_option('capstone'))
if capstone.found()
  libraries += capstone.partial_dependency(compile_args: true).as_system()
  sources += files('disassembler.c')
else
  sources += files('disassembler_absent.c')
endif

if libdw.found() and libiberty.found()
  libraries += [libdw.partial_dependency(compile_args: true), libiberty]
  sources += files('debug_info.c', 'elf_image.c')
  sources += files('debug_file.c', 'demangle.c', 'elf_symbols.c', 'elfutils.c',
                   'unwind_index.c')
  sources += files('unwind_expression.c', 'unwind_table.c')
else
  sources += files('elf_absent.c', 'unwind_absent.c')
endif
