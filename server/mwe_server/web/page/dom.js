/** An element. Strings among the children become text, never markup. */
export function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  made.className = classes;
  for (const child of children.flat()) made.append(child);
  return made;
}

/** Only what is certain shows as 100% or 0%. */
export function percent(probability) {
  if (probability > 0 && probability < 0.005) return "<1%";
  return probability < 1 && probability >= 0.995 ? ">99%" : `${Math.round(100 * probability)}%`;
}
