// Tabs that follow the arrow keys. The open one is in the address, so a reload returns to it.
import { find, findAll } from "./dom.js";

export function openTabs(onOpen) {
  const tabs = findAll("[role=tab]");
  const nameOf = (tab) => tab.id.replace("-tab", "");
  function open(chosen) {
    for (const tab of tabs) {
      Object.assign(tab, { ariaSelected: tab === chosen, tabIndex: tab === chosen ? 0 : -1 });
      find(`#${nameOf(tab)}-panel`).hidden = tab !== chosen;
    }
    history.replaceState(null, "", chosen === tabs[0] ? location.pathname : `#${nameOf(chosen)}`);
    onOpen(nameOf(chosen));
    return chosen;
  }
  tabs.forEach((tab, place) => {
    tab.onclick = () => open(tab);
    tab.onkeydown = ({ key }) => {
      const step = { ArrowRight: 1, ArrowLeft: -1 }[key];
      if (step) open(tabs.at((place + step) % tabs.length)).focus();
    };
  });
  open(tabs.find((tab) => `#${nameOf(tab)}` === location.hash) ?? tabs[0]);
}
