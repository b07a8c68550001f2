"""Which parcel a signal, or a listed property, sits on."""
