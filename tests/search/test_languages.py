import pytest

ENGLISH = "Pour the data in from Los Angeles and Las Vegas, then ask Dan to del it by 5 EST."


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Die Datenbanken werden nach der Sicherung nicht gesperrt", "Sicherungen"),
        ("Das Haus ist nicht mit der Operation verbunden", "Häuser"),
        ("Das Haus ist nicht mit der Operation verbunden", "Operationen"),
        ("Le serveur est redémarré après une mise à jour", "redémarrer"),
        ("El servidor se reinicia cuando cambia una configuración", "reiniciando"),
        ("Il server si riavvia dopo una modifica della configurazione", "modificato"),
        ("Não reinicie o servidor depois de uma migração", "reiniciando"),
        ("Nie restartuj serwera przed migracją lub kopią", "serwerami"),
        ("Запускайте новый сервер после миграции", "серверами"),
        ("Запускайте новый сервер после миграции", "новая"),
        ("Οι ρυθμίσεις αποθηκεύονται τοπικά", "αποθηκεύει"),
    ],
)
def test_a_word_is_found_in_another_form(shelf, text, query):
    shelf.add("Wanted", text)
    shelf.add("Other", ENGLISH)
    assert shelf.find(query) == ["Wanted"]
    assert shelf.notes == []  # It was not taken for a slip.


def test_the_form_that_was_typed_comes_first(shelf):
    shelf.add("Eins", "Die Sicherung ist nicht auf der Platte")
    shelf.add("Zwei", "Die Sicherungen sind nicht auf der Platte")
    assert shelf.find("Sicherungen") == ["Zwei", "Eins"]
    assert shelf.find("Sicherung") == ["Eins", "Zwei"]


def test_an_english_store_is_read_as_english_alone(shelf):
    shelf.add("Port", f"The port is closed. {ENGLISH}")
    shelf.add("Porter", "Ask the porter about portions.")
    assert shelf.find("port") == ["Port"]
