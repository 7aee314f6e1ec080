// The dialog in which the host names a speaker.

const $ = (id) => document.getElementById(id);

export function askName(session, slot, current) {
  const form = $("naming-form");
  form.reset();
  $("naming-slot").textContent = slot;
  $("naming-name").value = current === slot ? "" : current;
  $("naming-error").hidden = true;
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      await session.nameSpeaker(slot, $("naming-name").value, $("naming-remember").checked);
      $("naming").close();
    } catch (error) {
      Object.assign($("naming-error"), { textContent: error.message, hidden: false });
    }
  };
  $("naming-cancel").onclick = () => $("naming").close();
  $("naming").showModal();
}
