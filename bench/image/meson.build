webp = dependency('libwebp', required: get_option('webp'))
libraries += [dependency('libjpeg'), dependency('libpng'), webp]
libraries += declare_dependency(compile_args: '-DHAVE_WEBP=@0@'.format(webp.found().to_int()))
sources += files(
  'coefficients.c',
  'color.c',
  'crop.c',
  'decoder.c',
  'decoder_jpeg.c',
  'decoder_png.c',
  'decoder_webp.c',
  'foreign.c',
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
