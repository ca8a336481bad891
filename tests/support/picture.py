"""Draws a terminal's screen as a picture."""

from PIL import Image, ImageColor, ImageDraw, ImageFont

FONT_SIZE = 15
CELL = (9, 19)
MARGIN = 8
BLOCKS = "▁▂▃▄▅▆▇█"
DARK = {"paper": "#14161b", "ink": "#d5d8de", "black": "#14161b", "red": "#d9434e",
        "green": "#5fb865", "brown": "#e0b341", "cyan": "#4fb6c6", "white": "#ffffff",
        "blue": "#3b6fd4", "magenta": "#c678dd"}
LIGHT = {"paper": "#ffffff", "ink": "#1c1e22", "black": "#000000", "red": "#cc0000",
         "green": "#4e9a06", "brown": "#c4a000", "cyan": "#06989a", "white": "#ffffff",
         "blue": "#3465a4", "magenta": "#ad7fa8"}


def rgb(colour, palette, default):
    """pyte names the first eight colours, and gives the others in hexadecimal."""
    return ImageColor.getrgb(palette.get(default if colour == "default" else colour, "#" + colour))


def colours(cell, palette):
    ink, paper = rgb(cell.fg, palette, "ink"), rgb(cell.bg, palette, "paper")
    if cell.italics:
        ink = tuple((3 * a + 2 * b) // 5 for a, b in zip(ink, paper))
    return (paper, ink) if cell.reverse else (ink, paper)


def render(screen, palette=DARK, caption=""):
    fonts = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", FONT_SIZE)
             for weight in ("", "-Bold")]
    width, height = CELL
    right, bottom = screen.columns * width + 2 * MARGIN, screen.lines * height + 2 * MARGIN
    image = Image.new("RGB", (right, bottom + (2 * height if caption else 0)), palette["ink"])
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, right, bottom - 1), palette["paper"])
    draw.text((right // 2, bottom + height), caption, palette["paper"], fonts[1], anchor="mm")
    for y in range(screen.lines):
        for x in range(screen.columns):
            cell = screen.buffer[y][x]
            ink, paper = colours(cell, palette)
            left, top = MARGIN + x * width, MARGIN + y * height
            right, bottom = left + width - 1, top + height - 1
            draw.rectangle((left, top, right, bottom), paper)
            if cell.data and cell.data in BLOCKS:
                filled = (BLOCKS.index(cell.data) + 1) * height // len(BLOCKS)
                draw.rectangle((left, bottom - filled + 1, right, bottom), ink)
            else:
                draw.text((left, top), cell.data, ink, fonts[cell.bold])
            if cell.underscore:
                draw.line((left, bottom, right, bottom), ink)
    return image.quantize(128, dither=0)


def save(screen, path, palette=DARK):
    render(screen, palette).save(path, optimize=True)


def save_animation(images, seconds, path):
    images[0].save(path, save_all=True, append_images=images[1:], duration=int(1000 * seconds),
                   loop=0, optimize=True)
