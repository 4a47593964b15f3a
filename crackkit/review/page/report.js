// The form for the report's details, and the buttons that write the outputs.

import { get, post, send } from "./api.js";
import { byId, element } from "./dom.js";

export function setUpReport(afterWriting) {
  const form = byId("details"), message = byId("report-message");
  let working = Promise.resolve();

  // One after another, so that a report never starts before the last field is stored.
  function run(doing, work) {
    working = working.then(async () => {
      Object.assign(message, { className: "", textContent: doing });
      try {
        message.replaceChildren(...(await work()));
      } catch (error) {
        Object.assign(message, { className: "error", textContent: error.message });
      }
    });
  }

  function store(name, value) {
    run("Storing…", async () => {
      const body = new FormData();
      body.set(name, value);
      byId("remove-logo").hidden = !(await (await send("details", { method: "POST", body })).json()).logo;
      return ["Stored."];
    });
  }

  byId("open-report").onclick = () => run("", async () => {
    try {
      const { logo, ...texts } = await get("details");
      for (const [name, text] of Object.entries(texts)) form.elements[name].value = text;
      byId("remove-logo").hidden = !logo;
    } finally {
      byId("report").showModal();
    }
    return [];
  });
  byId("close-report").onclick = () => byId("report").close();
  form.onsubmit = (event) => event.preventDefault();
  form.onchange = ({ target }) => {
    if (target.files?.length !== 0) store(target.name, target.files?.[0] ?? target.value);
  };
  byId("remove-logo").onclick = () => store("logo", (byId("logo").value = ""));
  byId("write").onclick = () => run("Writing…", async () => {
    const { kept_files: kept } = await post("outputs");
    await afterWriting();
    const link = element("a", { href: "outputs/report.html", target: "_blank" }, "Open the report.");
    return ["Written. ", link, kept.length ? ` Changed by you, so left as they are: ${kept.slice(0, 5).join(", ")}.` : ""];
  });
  byId("pdf").onclick = () => run("Making the PDF…", async () => {
    const href = URL.createObjectURL(await (await send("pdf", { method: "POST" })).blob());
    element("a", { href, download: "report.pdf" }).click();
    await afterWriting();
    return ["The PDF is in your downloads. The tables and the page are written too."];
  });
}
