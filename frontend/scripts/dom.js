// Small helpers. Text only ever enters the page as text.
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}

// For what uses a browser's storage: one that is set to keep no site data throws, and then does without.
export function safely(handle) {
  return (...given) => {
    try {
      handle(...given);
    } catch (error) {
      if (!(error instanceof DOMException)) throw error;
    }
  };
}

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}
