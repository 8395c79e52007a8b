// The pages' secret path. It is kept so that this browser can open the used address again: unlike a
// cookie, this storage belongs to one port.
"use strict";

const home = document.querySelector("link[rel=home]")?.getAttribute("href");
if (home) localStorage.setItem("home", home);
else if (localStorage.getItem("home")) location.replace(localStorage.getItem("home"));
