libraries += [dependency('libjpeg'), dependency('libpng')]
sources += files(
  'coefficients.c',
  'color.c',
  'crop.c',
  'decoder.c',
  'decoder_jpeg.c',
  'decoder_png.c',
  'kernels_avx2.c',
  'kernels_neon.c',
  'kernels_plain.c',
  'render.c',
  'resize.c',
  'resize_antialias.c',
  'resize_bilinear.c',
  'scratch.c',
  'transform.c',
)
