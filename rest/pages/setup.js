// The code is in the fragment and is spent by a click, so that neither logs nor link previews get it.
const button = document.querySelector("button");
button.addEventListener("click", async () => {
  const response = await fetch("/api/v1/setup", { method: "POST", body: JSON.stringify({ code: location.hash.slice(1) }) });
  const answer = await response.json();
  document.querySelector("output").textContent = answer.token ?? answer.detail;
  button.hidden = response.ok;
});
