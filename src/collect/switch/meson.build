# The BPF program is compiled once, for any architecture: it names only the kernel fields it needs.
libbpf = dependency('libbpf', version: '>= 1.0', required: get_option('bpf'))
clang = find_program('clang', required: get_option('bpf'), native: true)

sources += files('accounts.c', 'engine.c', 'sleepers.c', 'task_table.c', 'thread_waits.c')
if not (libbpf.found() and clang.found())
  sources += files('program_absent.c')
  subdir_done()
endif

libraries += libbpf
libbpf_headers = libbpf.get_variable('includedir')
# Distributions keep asm/types.h in different places, so the C compiler is asked where it is.
kernel_headers = []
foreach path : run_command(cc.cmd_array(), get_option('c_args'), '-M', '-include', 'asm/types.h',
                           '-x', 'c', '/dev/null', check: true).stdout().split()
  if path.endswith('/asm/types.h')
    kernel_headers += ['-idirafter', path.substring(0, -12)]
  endif
endforeach

switch_object = custom_target('on_switch.bpf.o',
  input: 'on_switch.bpf.c',
  output: 'on_switch.bpf.o',
  depend_files: ['kernel_fields.h', 'layout.h', 'waits.bpf.h', '../blocking_call.h',
                 '../../model/wait_kind.h'],
  command: [clang, '-target', host_machine.endian() == 'big' ? 'bpfeb' : 'bpfel', '-O2', '-g',
            '-Wall', '-Wextra', get_option('werror') ? ['-Werror'] : [],
            '-I', meson.project_source_root() / 'src', '-idirafter', libbpf_headers, kernel_headers,
            '-c', '@INPUT@', '-o', '@OUTPUT@'])

sources += files('program.c')
sources += custom_target('switch-object',
  input: switch_object,
  output: 'switch_object.c',
  command: [embed, '--binary', 'switch_object', '@INPUT@'],
  capture: true)
