"""Taking part: enrolment, places, answers, payment and erasure."""
