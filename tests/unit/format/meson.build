unit_tests += ['format/example', 'format/files', 'format/inflate', 'format/tfrecord', 'format/webdataset']
