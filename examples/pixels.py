"""Faces and digits drawn in characters, with one coin for each pixel.

Usage: python pixels.py FOLDER

The folder holds faces/ and digits/ from UC Berkeley's CS188 course.
"""

import sys
from pathlib import Path

import naivete

if len(sys.argv) != 2:
    sys.exit(__doc__)


def read(images, labels, height):
    folder = Path(sys.argv[1])
    return naivete.read_ascii_images(folder / images, height), (folder / labels).read_text().split()


faces = read("faces/facedatatrain", "faces/facedatatrainlabels", 70)
new_faces = read("faces/facedatatest", "faces/facedatatestlabels", 70)
for alpha in (1e-9, 1):
    result = naivete.evaluate(naivete.ImageNB(plain=True, alpha=alpha), *faces, test=new_faces)
    right, confusion = result.confusion.trace(), result.confusion.tolist()
    print(f"Faces, alpha {alpha}: {right} of {result.rows} right, {confusion}")

digits = read("digits/trainingimages", "digits/traininglabels", 28)
new_digits = read("digits/testimages", "digits/testlabels", 28)
result = naivete.evaluate(naivete.ImageNB(plain=True), *digits, test=new_digits)
print(f"Digits, alpha 1: {result.accuracy:.1%}")
