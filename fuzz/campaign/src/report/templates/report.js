// The address holds the filters, so that they survive Back and a reload, and can be sent to someone.
const form = document.getElementById("filters");
const findings = [...document.querySelectorAll("details")];
const SELECTS = ["status", "kind", "pass", "input"];
const FILTERS = ["words", ...SELECTS];

function addressOf(values) {
  return "#" + new URLSearchParams(FILTERS.filter(name => values[name]).map(name => [name, values[name]]));
}

function followAddress() {
  const state = new URLSearchParams(location.hash.slice(1));
  const wanted = name => state.get(name) ?? "";
  for (const name of FILTERS) {
    if (form.elements[name].value !== wanted(name)) form.elements[name].value = wanted(name);
  }
  const words = wanted("words").toLowerCase().split(/\s+/);
  for (const finding of findings) {
    const text = finding.textContent.toLowerCase();
    finding.hidden = !(words.every(word => text.includes(word))
      && SELECTS.every(name => ["", finding.dataset[name]].includes(wanted(name))));
  }
  form.elements.shown.value = `${findings.filter(finding => !finding.hidden).length} of ${findings.length}`;
  for (const button of document.querySelectorAll("[data-filter]:not(form *)")) {
    button.setAttribute("aria-pressed", addressOf(button.dataset) === location.hash);
  }
  const linked = findings.find(finding => finding.id === wanted("finding"));
  if (linked) {
    linked.open = true;
    linked.scrollIntoView();
  }
}

async function copy(button) {
  const part = button.closest("details").querySelector(`[data-part=${button.dataset.copy}]`);
  const text = (part.content ?? part).textContent;
  const label = button.dataset.label ??= button.textContent;
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  } catch {
    // A page that is served over plain HTTP has no `navigator.clipboard`.
    document.addEventListener("copy", event => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    }, { once: true });
    button.textContent = document.execCommand("copy") ? "Copied" : "The browser refuses";
  }
  setTimeout(() => { button.textContent = label; }, 1500);
}

if (form) {
  form.addEventListener("submit", event => event.preventDefault());
  form.addEventListener("input", event => {
    // A word that is being typed is one step in the history, not one for each letter.
    const isTyping = event.target.name === "words" && location.hash.includes("words=");
    history[isTyping ? "replaceState" : "pushState"](null, "", addressOf(Object.fromEntries(new FormData(form))));
    followAddress();
  });
  document.addEventListener("click", event => {
    const button = event.target.closest("button");
    if (button?.dataset.copy) {
      copy(button);
    } else if (button && "filter" in button.dataset) {
      history.pushState(null, "", button.getAttribute("aria-pressed") === "true" ? "#" : addressOf(button.dataset));
      followAddress();
      document.getElementById("findings").scrollIntoView({ behavior: "smooth" });
    }
  });
  addEventListener("popstate", followAddress);
  followAddress();
}
