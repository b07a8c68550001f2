// An element with data-key="s" is pressed, or focused, by that key.
document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=radio], [type=checkbox]), textarea, select");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  // Until a form is answered, the page still shows what came before it: Undo would take back the wrong thing.
  if (document.querySelector("form.htmx-request[method=post]")) return;
  const control = [...document.querySelectorAll("[data-key]")].find(({ dataset }) => dataset.key === event.key.toLowerCase());
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
});
