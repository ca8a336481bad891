# The ELF target's seeds. Small pages keep each of them to a few kilobytes.
linked = ['-shared', '-nostdlib', '-Wl,--eh-frame-hdr,--build-id,-z,max-page-size=16',
          '-Wl,-z,common-page-size=16']
elf_seeds = []
foreach name, flags : {'library': linked, 'stripped': linked + '-s', 'debug': linked + ['-g', '-gz'],
                       'dwarf4': linked + '-gdwarf-4', 'dwarf5': linked + '-gdwarf-5',
                       'object': ['-c']}
  elf_seeds += custom_target(name + '.elf',
    input: 'seed.c',
    output: name + '.elf',
    command: [cc.cmd_array(), '-O1', '-fPIC', flags, '@INPUT@', '-o', '@OUTPUT@'])
endforeach

elf_seeds += custom_target('unterminated.elf',
  input: ['unterminate.py', elf_seeds[0]],
  output: 'unterminated.elf',
  command: [find_program('python3'), '@INPUT@', '@OUTPUT@'])
