# In the order that `feedbench workloads` lists them.
workload_files = files(
  'isilon-c4140.json',
  'isilon-c4140-resnet50.json',
  'isilon-c4140-alexnet.json',
  'isilon-c4140-vgg16.json',
  'torchvision-folders.json',
  'torchvision-webdataset.json',
  'imagenet-evaluation.json',
  'segmentation-small.json',
  'segmentation-medium.json',
  'segmentation-large.json',
  'llm.json',
  'mlperf-resnet50.json',
  'mlperf-retinanet.json',
  'mlperf-cosmoflow.json',
  'mlperf-unet3d.json',
  'mlperf-unet3d-b200.json',
)

# For `feedbench checkpoint --model`.
model_files = files(
  'models/llama3-8b.json',
  'models/llama3-70b.json',
  'models/llama3-405b.json',
  'models/llama3-1t.json',
)

job_files = files(
  'jobs/resnet50.json',
  'jobs/unet3d.json',
  'jobs/retinanet.json',
  'jobs/cosmoflow.json',
  'jobs/llm.json',
  'jobs/alexnet.json',
  'jobs/vgg16.json',
)
