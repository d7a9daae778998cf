"""Runs the named operations on UMat, and writes each result to NAME.f32. Without names, lists them.

Results are scaled so that 1 is the difference that another driver's rounding may make.
"""

import sys
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from cv2 import UMat


def upload(array: Any) -> UMat:  # noqa: ANN401
    # OpenCV's stubs lack this constructor, and so need an array without a type.
    return UMat(array)


def operations() -> dict[str, Callable[[], object]]:
    y, x = np.mgrid[0:240, 0:320]
    waves = [np.sin(x * x / 3000 + shift) * np.cos(y / 17 - shift) for shift in range(3)]
    pixels = 120 + 100 * np.dstack(waves) + np.random.default_rng(1).uniform(0, 20, (240, 320, 3))
    color, gray = upload(pixels.astype("u1")), upload(pixels[..., 0].astype("u1"))
    moved = upload(np.roll(pixels[..., 0], 2, axis=1).astype("u1"))
    real, other = (upload(pixels[..., at].astype("f4") / 255) for at in (0, 1))
    double = upload(pixels[..., 2] / 255)
    turn = np.array([[0.9, 0.1, 3.0], [-0.1, 0.9, 7.0], [0.0002, 0.0001, 1.0]])
    cross = upload(np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], "u1"))
    none = UMat()
    # gemm is left out, because PoCL takes many minutes to compile its kernel.
    return {
        "add": lambda: cv2.add(gray, moved),
        "add-weighted": lambda: cv2.addWeighted(real, 0.3, other, 0.6, 0.1),
        "multiply-double": lambda: cv2.multiply(double, double),
        "compare": lambda: cv2.compare(gray, moved, cv2.CMP_GT),
        "exp": lambda: cv2.exp(real),
        "log": lambda: cv2.log(real),
        "pow": lambda: cv2.pow(real, 2.2),
        "polar": lambda: cv2.cartToPolar(real, other)[1],
        "sum": lambda: cv2.sumElems(color),
        "min-max": lambda: cv2.minMaxLoc(real)[:2],
        "mean-deviation": lambda: cv2.meanStdDev(real, mask=gray)[1],
        "norm": lambda: cv2.norm(real, other, cv2.NORM_L2, gray),
        "count": lambda: cv2.countNonZero(cv2.compare(gray, moved, cv2.CMP_GT)),
        "reduce": lambda: cv2.reduce(real, 1, cv2.REDUCE_SUM),
        "normalize": lambda: cv2.normalize(real, none, 0, 1, cv2.NORM_MINMAX),
        "transpose": lambda: cv2.transpose(color),
        "flip": lambda: cv2.flip(color, 1),
        "split-merge": lambda: cv2.merge(cv2.split(color)[::-1]),
        "dft": lambda: cv2.dft(real, flags=cv2.DFT_COMPLEX_OUTPUT),
        "to-gray": lambda: cv2.cvtColor(color, cv2.COLOR_BGR2GRAY),
        "to-hsv": lambda: cv2.cvtColor(color, cv2.COLOR_BGR2HSV),
        "to-lab": lambda: cv2.cvtColor(color, cv2.COLOR_BGR2Lab),
        "threshold": lambda: cv2.threshold(gray, 100, 255, cv2.THRESH_BINARY)[1],
        "gaussian": lambda: cv2.GaussianBlur(color, (7, 7), 1.5),
        "box": lambda: cv2.blur(gray, (5, 5)),
        "median": lambda: cv2.medianBlur(gray, 5),
        "bilateral": lambda: cv2.bilateralFilter(gray, 5, 30, 3),
        "filter": lambda: cv2.filter2D(real, -1, cross),
        "sobel": lambda: cv2.Sobel(real, -1, 1, 0),
        "erode": lambda: cv2.erode(gray, cross),
        "resize": lambda: cv2.resize(color, (451, 333)),
        "resize-area": lambda: cv2.resize(color, (100, 70), interpolation=cv2.INTER_AREA),
        "warp-affine": lambda: cv2.warpAffine(gray, upload(turn[:2]), (320, 240)),
        "warp-perspective": lambda: cv2.warpPerspective(gray, upload(turn), (320, 240)),
        "pyramid": lambda: cv2.pyrUp(cv2.pyrDown(real)),
        "integral": lambda: cv2.integral(gray),
        "equalize": lambda: cv2.equalizeHist(gray),
        "clahe": lambda: cv2.createCLAHE().apply(gray),
        "canny": lambda: cv2.Canny(gray, 40, 120),
        "harris": lambda: cv2.cornerHarris(real, 3, 3, 0.04),
        "match": lambda: cv2.matchTemplate(real, UMat(other, (9, 21), (9, 21)), cv2.TM_SQDIFF),
        "denoise": lambda: cv2.fastNlMeansDenoising(gray, none, 10, 5, 9),
        "flow": lambda: cv2.calcOpticalFlowFarneback(gray, moved, none, 0.5, 2, 15, 2, 5, 1.2, 0),
    }


def main(names: list[str]) -> None:
    cv2.ocl.setUseOpenCL(bool(names))
    table = operations()
    if not names:
        print(*table, sep="\n")
    for name in names:
        print("operation", name, flush=True)
        result = table[name]()
        array = np.asarray(result.get() if isinstance(result, UMat) else result)
        if array.dtype.kind == "f":
            # A power of two, so that two results that are nearly equal get the same scale.
            array = array * 1e4 / 2 ** np.ceil(np.log2(1.1 * np.abs(array).max()))
        array.astype("<f4").tofile(f"{name}.f32")


if __name__ == "__main__":
    main(sys.argv[1:])
