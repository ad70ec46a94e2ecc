executable('bare_loop', 'bare_loop.c', dependencies: feedbench_dep)
