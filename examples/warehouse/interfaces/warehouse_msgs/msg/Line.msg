string shelf
string item
