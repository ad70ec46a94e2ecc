libraries += dependency('libjpeg')
