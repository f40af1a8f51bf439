"""What the cells that test_nbval.py adds to a chapter call, inside its kernel."""

import matplotlib.pyplot as plt
import numpy as np
import stand_in_gpu
from IPython import get_ipython
from matplotlib.figure import Figure

from conceptnb.teaching import bookkeeping, figures, pictures, sliders

names = get_ipython().user_ns
students, books = {}, {}  # the names on either side, while the other side's cell runs
faults = []


def start():
    stand_in_gpu.install()
    notice = bookkeeping._notice

    def noted(title, text, **facts):
        faults.append(facts["sentence"])  # at the smoke profile: a stored result, or an error
        notice(title, text, **facts)

    bookkeeping._notice = noted


def enter_book():
    """The next cell is not given to students. It sees their names, and the book's own."""
    students.clear()
    students.update(names)
    names.update({name: own for name, (own, hid) in books.items() if names.get(name) is hid})


def leave_book():
    """Put away what that cell defined, so that no cell of a student's can depend on it."""
    for name in [name for name, value in names.items() if students.get(name, faults) is not value]:
        books[name] = names.pop(name), students.get(name)
    names.update(students)


def finish_run_all():
    stop_painting()
    assert not faults, "The text fails its checks:\n- " + "\n- ".join(faults)


def stop_painting():
    """Figures are still built from here on, but not turned into pixels, which is slow."""

    def encode(drawing):
        if isinstance(figure := getattr(drawing, "figure", drawing), Figure):
            plt.close(figure)
            drawing = np.zeros((1, 1))
        return pictures.encode(drawing)

    figures.encode = sliders.encode = encode
