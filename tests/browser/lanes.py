"""Pointing at lanes, and reading the pixels that are drawn in them."""

CROSSBAR, VECTOR, TRANSFER = (0x1F, 0x5F, 0xBF), (0x2A, 0xA8, 0x8A), (0xE6, 0x9F, 0x00)
GLOBAL_MEMORY = (0xE0, 0x8F, 0xC0)


class Lanes:
    """The `index`-th stack of lanes on a screen: on the Timeline, 0 is the critical path and 1 the cores."""

    def __init__(self, screen, index=1):
        self.screen = screen
        self.element = screen.body.locator(".pv-lanes").nth(index)
        self.canvas = self.element.locator("canvas")
        self.names = self.element.locator(".pv-lane-labels text")

    @property
    def labels(self):
        return [text.removeprefix("▾ ") for text in self.names.all_text_contents()]

    @property
    def captions(self):
        return self.element.locator(".pv-span").all_text_contents()

    def point(self, label, fraction):
        """The place on the page of that share of the window, in the first lane of that label."""
        name, plot = self.names.nth(self.labels.index(label)).bounding_box(), self.canvas.bounding_box()
        return plot["x"] + plot["width"] * fraction, name["y"] + name["height"] / 2

    def colours(self, label):
        """The colour of each pixel near the top of a lane's bars, where no line of waiting runs; `None` if blank."""
        y = round(self.point(label, 0)[1] - self.canvas.bounding_box()["y"]) - 3
        row = self.canvas.evaluate(
            "(canvas, y) => [...canvas.getContext('2d').getImageData(0, y, canvas.width, 1).data]", y
        )
        return [tuple(row[x : x + 3]) if row[x + 3] else None for x in range(0, len(row), 4)]

    def colour(self, label, fraction):
        colours = self.colours(label)
        return colours[int(fraction * len(colours))]

    def click(self, label, fraction):
        self.screen.page.mouse.click(*self.point(label, fraction))
        self.screen.settle()

    def wheel(self, label, fraction, amount):
        self.screen.page.mouse.move(*self.point(label, fraction))
        self.screen.page.mouse.wheel(0, amount)
        self.screen.settle()


def keys(screen, *names):
    screen.body.locator(".pv-time-plot").focus()
    for name in names:
        screen.page.keyboard.press(name)
        screen.settle()


def drag(screen, start, end):
    mouse = screen.page.mouse
    mouse.move(*start)
    mouse.down()
    mouse.move(*end, steps=2)
    mouse.up()
    screen.settle()
