// Starts a study's page.

const { tables } = await readData();
document.querySelectorAll(".table").forEach((holder, place) => new Table(holder, tables[place]));
document.body.ariaBusy = "false";
