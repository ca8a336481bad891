# libdw is loaded at run time and libiberty is static, so other commands start no slower for them.
libdw = dependency('libdw', required: get_option('symbols'))
libiberty = cc.find_library('iberty', required: get_option('symbols'))

profile_sources = files(
  '../counter/ring.c', '../counter/ring_record.c', '../counter/sampler.c',
  '../counter/sampler_forms.c', '../counter/sampler_read.c',
  '../model/profile.c',
  'live.c', 'loader.c', 'maps.c', 'notes.c', 'object.c', 'origin.c', 'plain_file.c',
  'sample_feed.c', 'spaces.c', 'summary.c', 'symbol_lists.c', 'symtab.c', 'tally.c',
  '../view/profile_text.c', '../view/sample_choice.c',
  '../tui/functions.c', '../tui/functions_keys.c',
  '../output/perf_pipe.c', '../output/profile_folded.c', '../output/profile_json.c',
  '../output/profile_table.c')
profile_cli_sources = files('../cli/profile_command.c', '../cli/profile_options.c',
                            '../cli/sampling.c')

if libdw.found() and libiberty.found()
  libraries += [libdw.partial_dependency(compile_args: true), libiberty,
                cc.find_library('dl', required: false)]
  profile_sources += files('debug_file.c', 'demangle.c', 'elf_symbols.c', 'elfutils.c',
                           'unwind_index.c')
else
  profile_sources += files('elf_absent.c')
endif
