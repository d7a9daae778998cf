#pragma once

#define BLACK 0.0f
#define WHITE 1.0f
