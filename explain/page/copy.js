// This file adds the buttons that copy a command, an edit, or all those of a fix.

// A page that is served without TLS has no navigator.clipboard, and has to copy from a selection.
function copyBySelection(text) {
  const focused = document.activeElement;
  const area = el("textarea", { className: "offscreen", value: text, readOnly: true });
  document.body.append(area);
  area.select();
  const copied = document.execCommand("copy");
  area.remove();
  focused.focus({ preventScroll: true });
  return copied;
}

function copyButton(label, text) {
  const button = el("button", { className: "copy", ariaLive: "polite" }, label);
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      button.textContent = copyBySelection(text) ? "Copied" : "Not copied";
    }
  };
  button.onblur = () => (button.textContent = label);
  return button;
}

// An edit is copied with the line above it, which says where to make it.
const editText = (edit) => `${edit.previousElementSibling.textContent}\n${edit.textContent}`;

for (const fix of document.querySelectorAll(".fix")) {
  const commands = [...fix.querySelectorAll(".command")].map((command) => command.textContent);
  const edits = [...fix.querySelectorAll(".edit")].map(editText);
  const buttons = [];
  if (commands.length > 1 && fix.matches(".by-hand")) {
    // Pasted into a shell, the commands would skip what has to be done between them. So every line is a comment.
    const lines = [...fix.querySelectorAll(".lead, .step, .command, .place, .edit")].flatMap((part) => part.textContent.split("\n"));
    buttons.push(copyButton("Copy all steps", lines.map((line) => `# ${line}`).join("\n")));
  } else if (commands.length > 1) {
    // With &&, no command runs after one has failed.
    buttons.push(copyButton(`Copy all ${number(commands.length)} commands`, commands.join(" &&\n")));
  }
  if (edits.length > 1) buttons.push(copyButton(`Copy all ${number(edits.length)} edits`, edits.join("\n\n")));
  if (buttons.length > 0) fix.querySelector(".lead").after(el("p", { className: "copyable" }, ...buttons));
}

for (const block of document.querySelectorAll(".command, .edit")) {
  const button = copyButton("Copy", block.matches(".edit") ? editText(block) : block.textContent);
  const frame = el("div", { className: "copyable" });
  block.replaceWith(frame);
  frame.append(block, button);
}
