datadir = get_option('datadir')
install_subdir('schemas', install_dir: datadir / 'feedbench')

# The program prints its own man page and completions, so it must be able to run here.
if not meson.can_run_host_binaries()
  warning('No man page or completions: to get them, name an exe_wrapper in the cross file')
elif get_option('b_sanitize') == 'none'
  foreach kind, file : {
    'man': ['feedbench.1', get_option('mandir') / 'man1'],
    'bash': ['feedbench', datadir / 'bash-completion/completions'],
    'zsh': ['_feedbench', datadir / 'zsh/site-functions'],
    'fish': ['feedbench.fish', datadir / 'fish/vendor_completions.d'],
  }
    custom_target(
      'manual-' + kind,
      output: file[0],
      command: [feedbench, 'manual', kind],
      capture: true,
      install: true,
      install_dir: file[1],
      install_mode: 'rw-r--r--',
    )
  endforeach
endif
