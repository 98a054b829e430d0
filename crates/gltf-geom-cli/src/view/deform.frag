// Deforming draws nothing, but a program must have this stage.
void main() {}
