from django.urls import path

from studies.participation.api import views

urlpatterns = [
    path("api/participant/trials/<int:number>/images/<int:position>", views.image, name="participant-image"),
    path("api/participant/trials/<int:number>/answer", views.answer, name="participant-answer"),
    path("api/participant/studies/<slug:link_key>/enrol", views.enrolment, name="participant-enrol"),
    path("api/participant/studies/<slug:link_key>/leave", views.leave, name="participant-leave"),
    path("api/participant/screen", views.screen, name="participant-screen"),
    path("api/participant/withdraw", views.withdraw, name="participant-withdraw"),
    path("api/participant/incidents", views.incident, name="participant-incidents"),
    path("api/participant/finish", views.finish, name="participant-finish"),
    path("s/<slug:link_key>/", views.study_page, name="participant-page"),
]
