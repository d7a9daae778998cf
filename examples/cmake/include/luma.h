#pragma once

// The weights of Rec. 709.
#define LUMA(pixel) (0.2126f * (pixel).x + 0.7152f * (pixel).y + 0.0722f * (pixel).z)
