// Shortening text to fit a width.

export const CHARACTER = 7; // A character is this many pixels wide, on average.
const CONTEXT = 3; // This many characters are kept before the place where labels differ.

/** Shortened in the middle, since long names tend to differ at one of their ends. */
export function clipped(text, width) {
  const half = Math.max(1, Math.floor(width / CHARACTER / 2));
  return text.length > 2 * half + 1 ? `${text.slice(0, half)}…${text.slice(-half)}` : text;
}

/** The positions of the labels that read the same, in groups. */
function alike(labels) {
  const groups = Map.groupBy(labels.keys(), (index) => labels[index]);
  return [...groups.values()].filter((group) => group.length > 1);
}

function sharedStart([first, ...others]) {
  let length = 0;
  while (length < first.length && others.every((text) => text[length] === first[length])) length++;
  return length;
}

/** Shortened so that no two read the same: from where they differ or, failing that, with a number each. */
export function clippedApart(texts, width) {
  const labels = texts.map((text) => clipped(text, width));
  for (const group of alike(labels)) {
    const wholes = group.map((index) => texts[index]);
    const start = sharedStart(wholes) - CONTEXT;
    if (start > 0 && new Set(wholes).size > 1)
      for (const index of group) labels[index] = clipped(`…${texts[index].slice(start)}`, width);
  }
  for (const index of alike(labels).flat()) {
    const number = `#${index + 1} `;
    labels[index] = number + clipped(texts[index], width - CHARACTER * number.length);
  }
  return labels;
}
