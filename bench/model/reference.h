/* Published figures of Dell's Isilon/C4140 study: ResNet-50 in float16 on a node of four V100s. */
#pragma once

#define STUDY_IMAGES_PER_SECOND 2941.0
#define STUDY_BYTES_PER_SECOND 335e6
#define STUDY_CPU_MS_PER_IMAGE 4.49 /* the whole node's: a third of 40 cores */
