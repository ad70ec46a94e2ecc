executable('bare_loop', 'bare_loop.c', dependencies: feedbench_dep)
executable('framing', 'framing.c', dependencies: feedbench_dep)
executable('listing', 'listing.c', dependencies: feedbench_dep)
executable('image_stages', 'image_stages.c', dependencies: feedbench_dep)
