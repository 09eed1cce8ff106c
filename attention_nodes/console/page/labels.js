// Where labels go on a plan, so that none covers another. One that finds no room waits for a closer zoom.

const HEIGHT = 17;
const GAP = 7;
const LONGEST = 28; // letters
const SIDES = [[0, 0], [1, 1], [2, 1], [0, 2], [1, 0], [2, 0], [1, 2], [2, 2]]; // above, right, left, below, and then the corners
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "12px system-ui, sans-serif"; // as the plan's in map.css

const overlap = (a, b) => a[0] < b[0] + b[2] && b[0] < a[0] + a[2] && a[1] < b[1] + b[3] && b[1] < a[1] + a[3];

// Each wish has a `text` and the point that it is `at`, and the first are served first. `taken` boxes stay clear.
// Only one that `isPressing` may hide another's point, which can then not be clicked.
export function placeLabels(wishes, [across, down], taken) {
  const boxes = [...taken];
  return wishes.flatMap((wish) => {
    const text = wish.text.length > LONGEST ? `${wish.text.slice(0, LONGEST - 8)}…${wish.text.slice(-7)}` : wish.text;
    const [[x, y], width, gap] = [wish.at, wish.width ?? ruler.measureText(text).width + 6, wish.gap ?? GAP];
    const [lefts, tops] = [[x - width / 2, x + gap, x - gap - width], [y - gap - HEIGHT, y - HEIGHT / 2, y + gap]];
    const corners = SIDES.map(([column, row]) => [lefts[column], tops[row]]);
    const isInside = ([left, top]) => left >= 0 && top >= 0 && left + width <= across && top + HEIGHT <= down;
    const free = corners.filter(isInside).map((corner) => [...corner, width, HEIGHT]).filter((own) => !boxes.some((other) => overlap(own, other)));
    const box = free.find((own) => !wishes.some(({ at }) => overlap(own, [...at, 0, 0]))) ?? (wish.isPressing && free[0]);
    if (box) boxes.push(box);
    return box ? [{ ...wish, text, x: box[0] + width / 2, y: box[1] + HEIGHT / 2 }] : [];
  });
}
