"""The Arduino Uno and Nano: their pins, the build with avr-gcc, and the upload with avrdude."""
