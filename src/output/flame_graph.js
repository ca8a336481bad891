"use strict";
/* Zoom and search for the flame graph. The frames come in the order of a walk from the root. */
const frames = Array.from(document.querySelectorAll(".frame"), element => ({
	element,
	name: element.querySelector("text").textContent.toLowerCase(),
	depth: Number(element.dataset.depth),
	start: Number(element.dataset.start),
	end: Number(element.dataset.end),
}));
const input = document.getElementById("search");

function zoom(target) {
	const scale = 100 / (target.end - target.start);

	for (const frame of frames) {
		const start = Math.max(frame.start, target.start);
		const end = Math.min(frame.end, target.end);

		frame.element.classList.toggle("hidden", end <= start);
		frame.element.classList.toggle("caller", frame.depth < target.depth);
		if (end > start) {
			frame.element.setAttribute("x", (start - target.start) * scale + "%");
			frame.element.setAttribute("width", (end - start) * scale + "%");
		}
	}
}

function search() {
	const wanted = input.value.toLowerCase();
	let matched = 0, counted = 0;

	for (const frame of frames) {
		const matches = wanted !== "" && frame.depth > 0 && frame.name.includes(wanted);

		frame.element.classList.toggle("match", matches);
		/* A match inside another is counted once. */
		if (matches && frame.end > counted) {
			matched += frame.end - frame.start;
			counted = frame.end;
		}
	}
	document.getElementById("matched").textContent =
		wanted && matched ? `${(100 * matched / frames[0].end).toFixed(1)}% matches`
		: wanted ? "no match" : "";
}

for (const frame of frames) {
	frame.element.addEventListener("click", () => zoom(frame));
	frame.element.addEventListener("mouseover", () => {
		document.getElementById("details").textContent =
			frame.element.querySelector("title").textContent;
	});
}
input.addEventListener("input", search);
document.addEventListener("keydown", event => {
	if (event.key === "Escape") {
		input.value = "";
		search();
		if (frames.length)
			zoom(frames[0]);
	} else if (event.key === "/" && event.target !== input) {
		event.preventDefault();
		input.focus();
	}
});
document.getElementById("controls").removeAttribute("display");
