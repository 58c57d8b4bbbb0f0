// This file keeps the open workload in the address, so that a link, a reload and Back all lead to it.

// An address may spell a slash as it is, or as %2f.
function decoded(fragment) {
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment;
  }
}

function openNamedSubject() {
  const wanted = decoded(location.hash.slice(1));
  const named = subjects.find((subject) => decoded(subject.id) === wanted);
  if (!named) return;
  if (named.hidden) setFilter("");
  named.open = true;
  named.scrollIntoView();
  named.querySelector("summary").focus({ preventScroll: true });
}

for (const subject of subjects) {
  const { hash } = subject.querySelector(".link");
  subject.querySelector("summary").addEventListener("click", (event) => {
    if (!subject.open && !event.target.closest("a") && location.hash !== hash) history.pushState(null, "", hash);
  });
}

// A link to the present address gives no hashchange.
addEventListener("click", (event) => {
  if (event.target.closest("a")?.hash !== location.hash) return;
  event.preventDefault();
  openNamedSubject();
});
addEventListener("hashchange", openNamedSubject);
openNamedSubject();
