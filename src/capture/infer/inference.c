#include "capture/infer/inference.h"

#include <stdlib.h>

#include "image/attributes.h"

bool inference_open(struct inference *inference, cw_capture *capture)
{
    inference->capture = capture;
    for (size_t i = 0; i < capture->given.count && !inference->core.given; i++) {
        cw_core_profile profile;
        if (module_core_profile(capture->given.items[i].module, &profile))
            inference->core = (struct optional){true, profile};
    }
    return trial_decoder_open(&inference->decoder) && capture_add_given(capture, &inference->code);
}

void inference_close(struct inference *inference)
{
    trial_decoder_close(&inference->decoder);
    space_free(&inference->code);
    sample_free(&inference->sample);
    free(inference->pieces.items);
}
