// Every page's light or dark switch. It runs in the head, so that the other scheme never flashes.
(() => {
  const style = document.documentElement.style;
  const kept = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null; // A sandboxed frame has no storage.
    }
  };
  style.colorScheme = kept((it) => it.getItem("holdfire-theme")) ?? "";
  addEventListener("DOMContentLoaded", () => {
    const button = Object.assign(document.createElement("button"), { id: "theme", type: "button", textContent: "Light / dark" });
    button.addEventListener("click", () => {
      const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
      style.colorScheme = dark ? "light" : "dark";
      kept((it) => it.setItem("holdfire-theme", style.colorScheme));
    });
    document.querySelector("nav").append(button);
  });
})();
