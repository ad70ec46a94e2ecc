executable('parse_arguments', 'parse_arguments.c', dependencies: feedbench_dep)
