// Uses the report as a reader would, and writes what it sees at the end of the page.
(async () => {
  const seen = document.body.appendChild(document.createElement("p"));
  const note = (step, value = form.elements.shown.value) => seen.append(`${step} ${value}; `);
  const navigate = go => new Promise(done => { addEventListener("popstate", done, { once: true }); go(); });
  note("loaded");
  document.querySelector(".passes [data-pass=p]").click();
  note("pass");
  await navigate(() => history.back());
  note("back");
  const finding = document.querySelector("details:not([hidden])");
  await navigate(() => finding.querySelector("a").click());
  note("linked", finding.open);
  navigator.clipboard.writeText = text => note("copied", text.split("\n")[0]);
  finding.querySelector("[data-copy=report]").click();
})();
