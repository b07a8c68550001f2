// Describes whatever a reader can't see whole. Text that is shortened on purpose ends in an ellipsis, and controls never may.
() => {
  const SCROLLS_ON_PURPOSE = ".gallery, .map, textarea";
  const CONTROLS = "a.button, button, select, summary, .tabs a, .segments label, .badge, .chip";
  const faults = new Set();
  const report = (element, what) =>
    faults.add(`${what}: <${element.localName} class="${element.className}"> ${element.textContent.trim().replace(/\s+/g, " ").slice(0, 50)}`);

  const pen = document.createElement("canvas").getContext("2d");
  const fits = (text, control, style) => {
    pen.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
    return pen.measureText(text).width <= control.clientWidth - parseFloat(style.paddingLeft) - parseFloat(style.paddingRight) + 1;
  };

  if (document.documentElement.scrollWidth > innerWidth) faults.add("the page scrolls sideways");
  for (const element of document.body.querySelectorAll("*:not(svg *, option)")) {
    const box = element.getBoundingClientRect();
    if (box.width <= 1 || !element.checkVisibility() || element.closest(SCROLLS_ON_PURPOSE)) continue;
    const style = getComputedStyle(element);
    if (style.clipPath !== "none" || element.closest(".unseen")) continue;

    if (element.matches("select")) {
      // A long list, as of countries, is judged by its chosen line.
      for (const { label } of element.length > 12 ? element.selectedOptions : element.options) {
        if (!fits(label, element, style)) faults.add(`clipped in the select ${element.name}: ${label}`);
      }
    } else if (element.matches("input")) {
      if (!fits(element.placeholder, element, style)) faults.add(`clipped placeholder: ${element.placeholder}`);
    } else if (element.scrollWidth > element.clientWidth + 1 && element.clientWidth) {
      const isControl = element.matches(CONTROLS);
      if (/auto|scroll/.test(style.overflowX)) report(element, "scrolls sideways");
      else if (isControl || (style.overflowX !== "visible" && style.textOverflow !== "ellipsis")) report(element, "clipped");
    }
    if (element.matches(CONTROLS) && element.clientHeight && element.scrollHeight > element.clientHeight + 2) report(element, "too low");

    const frame = element.parentElement.closest(".panel, .card, .stat, .message, .segments, .grow, .sheet, .sidebar, body");
    const { left, right } = frame.getBoundingClientRect();
    const isJudgedByItsParent = element.parentElement.closest(".table, .card h2, .card .place");
    if (!isJudgedByItsParent && (box.left < left - 1 || box.right > right + 1)) report(element, "spills out");
  }
  return [...faults];
}
