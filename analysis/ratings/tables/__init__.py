"""Tables of ratings in any layout. Every analysis of ratings reads its files here."""
