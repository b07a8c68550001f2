// The history of a page that changes in place. Each query is a step for Back, and keeps how it was being looked at.
let shown = location.search;
const isLeaving = () => location.search !== shown;

export const remembered = () => history.state ?? {};

export function remember(state, hash = location.hash) {
  if (!isLeaving()) history.replaceState({ ...remembered(), ...state }, "", location.pathname + shown + hash);
}

export function stepTo(query) {
  if (isLeaving()) return;
  history.pushState(remembered(), "", location.pathname + (query && `?${query}`));
  shown = location.search;
}

addEventListener("popstate", () => isLeaving() && location.reload());
