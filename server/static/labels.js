// Finds room for a label beside each point of a plot. All lengths are in pixels, and y points down.

const HEIGHT = 15;
const MARKER = 7; // half its width
const GAP = MARKER + 3;
const SHIFTS = [0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5, -6, 6].map((lines) => lines * HEIGHT);

const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

// Each point is {x, y, width}, the last of its label. Returns for each the nearest free place, as a
// Plotly annotation's {ax, ay, xanchor}, or undefined if there is none.
export function placeLabels(points, area) {
  const box = (x, y, across, down) => ({ left: x - across, right: x + across, top: y - down, bottom: y + down });
  const taken = points.map(({ x, y }) => box(x, y, MARKER, MARKER));
  const isFree = (place) =>
    place.left >= 0 && place.right <= area.width && place.top >= 0 && place.bottom <= area.height &&
    !taken.some((other) => overlap(place, other));
  return points.map(({ x, y, width }) => {
    const inside = Math.min(Math.max(x, width / 2), area.width - width / 2) - x;
    const sides = [["left", GAP, width / 2], ["right", -GAP, -width / 2], ["center", inside, 0]];
    const places = SHIFTS.flatMap((ay) => sides.map(([xanchor, ax, toCentre]) => ({ ax, ay, xanchor, toCentre })));
    const boxAt = ({ ax, ay, toCentre }) => box(x + ax + toCentre, y + ay, width / 2, HEIGHT / 2);
    const found = places.find((place) => isFree(boxAt(place)));
    if (found) taken.push(boxAt(found));
    return found && { ax: found.ax, ay: found.ay, xanchor: found.xanchor };
  });
}
